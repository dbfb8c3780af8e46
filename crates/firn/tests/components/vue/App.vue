<script setup>
import Cart from "./Cart.vue";
</script>

<template>
  <Cart />
</template>
