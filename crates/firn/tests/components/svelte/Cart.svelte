<script>
  import LineItem from "./LineItem.svelte";

  let quantity = $state(1);
</script>

<ul>
  <LineItem name="Tea" {quantity} apiToken="tok-4f9a1c77e2" onadd={() => quantity++} />
</ul>
