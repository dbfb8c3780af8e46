<script>
  let { name, quantity, onadd } = $props();

  function add() {
    onadd();
  }
</script>

<li>
  {name}: {quantity}
  <button onclick={add}>Add one</button>
</li>
