<script>
  import { formatPrice } from "../../shared/prices.js";

  let { cents } = $props();
</script>

<span class="price">{formatPrice(cents)}</span>
