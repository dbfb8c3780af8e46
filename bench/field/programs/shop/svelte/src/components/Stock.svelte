<script>
  let { product } = $props();
</script>

<span class="stock">{product.stock} in stock</span>
