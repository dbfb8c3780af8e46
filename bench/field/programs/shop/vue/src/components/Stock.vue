<script setup>
defineProps({ product: Object });
</script>

<template>
  <span class="stock">{{ product.stock }} in stock</span>
</template>
