<script setup>
import { stars } from "../util.js";

defineProps({ product: Object });
</script>

<template>
  <span class="rating">{{ stars(product.rating) }}</span>
</template>
