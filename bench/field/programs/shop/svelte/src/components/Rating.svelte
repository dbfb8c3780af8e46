<script>
  import { stars } from "../util.js";

  let { product } = $props();
</script>

<span class="rating">{stars(product.rating)}</span>
