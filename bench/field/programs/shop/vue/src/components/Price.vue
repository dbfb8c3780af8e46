<script setup>
import { formatPrice } from "../../shared/prices.js";

defineProps({ cents: Number });
</script>

<template>
  <span class="price">{{ formatPrice(cents) }}</span>
</template>
