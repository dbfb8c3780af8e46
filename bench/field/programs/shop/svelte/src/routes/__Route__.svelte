<script module>
  const LIST = "__route__";
</script>

<script>
  import { onMount } from "svelte";
  import { formatPrice, subtotal } from "../../shared/prices.js";
  import { loadProducts, sendOrder } from "../api.js";
  import Price from "../components/Price.svelte";
  import __Badge__ from "../components/__Badge__.svelte";
  import { matches, plural } from "../util.js";

  let products = $state([]);
  let query = $state("");
  let chosen = $state([]);
  let message = $state("");
  const shown = $derived(products.filter((product) => matches(product, query)));

  onMount(async () => {
    products = await loadProducts(LIST);
  });

  function add(product) {
    const next = [...chosen, product];
    chosen = next;
  }

  function clear() {
    chosen = [];
    message = "Nothing is chosen now";
  }

  async function order() {
    try {
      const placed = await sendOrder(chosen);
      message = `Ordered for ${formatPrice(placed.cents)}`;
    } catch (error) {
      message = error.message;
    }
  }
</script>

<main>
  <h1>__heading__</h1>
  <label>Search <input bind:value={query} /></label>
  <ul class="products">
    {#each shown as product (product.id)}
      <li>
        <span class="name">{product.name}</span>
        <Price cents={product.cents} />
        <__Badge__ {product} />
        <button onclick={() => add(product)}>Add {product.name}</button>
      </li>
    {/each}
  </ul>
  <p class="total">{plural(chosen.length, "item")} for {formatPrice(subtotal(chosen))}</p>
  <button onclick={clear}>Clear</button>
  <button onclick={order}>Place order</button>
  <p role="status">{message}</p>
</main>
