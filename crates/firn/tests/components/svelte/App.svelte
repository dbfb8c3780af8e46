<script>
  import Cart from "./Cart.svelte";
</script>

<Cart />
