<script setup>
import { ref } from "vue";
import LineItem from "./LineItem.vue";

const quantity = ref(1);
</script>

<template>
  <ul>
    <LineItem name="Tea" :quantity="quantity" api-token="tok-4f9a1c77e2" @add="quantity++" />
  </ul>
</template>
