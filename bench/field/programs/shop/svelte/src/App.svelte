<script>
  import { findRoute, routes } from "./router.js";

  let path = $state(location.pathname);
  const Page = $derived(findRoute(path).component);

  function follow(event) {
    event.preventDefault();
    path = event.currentTarget.pathname;
    history.pushState(null, "", path);
  }
</script>

<svelte:window onpopstate={() => (path = location.pathname)} />

<nav>
  {#each routes as route (route.path)}
    <a href={route.path} onclick={follow}>{route.name}</a>
  {/each}
</nav>
<Page />
