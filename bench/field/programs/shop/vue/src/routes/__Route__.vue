<script>
const LIST = "__route__";
</script>

<script setup>
import { computed, onMounted, ref } from "vue";
import { formatPrice, subtotal } from "../../shared/prices.js";
import { loadProducts, sendOrder } from "../api.js";
import Price from "../components/Price.vue";
import __Badge__ from "../components/__Badge__.vue";
import { matches, plural } from "../util.js";

const products = ref([]);
const query = ref("");
const chosen = ref([]);
const message = ref("");
const shown = computed(() => products.value.filter((product) => matches(product, query.value)));

onMounted(async () => {
  products.value = await loadProducts(LIST);
});

function add(product) {
  const next = [...chosen.value, product];
  chosen.value = next;
}

function clear() {
  chosen.value = [];
  message.value = "Nothing is chosen now";
}

async function order() {
  try {
    const placed = await sendOrder(chosen.value);
    message.value = `Ordered for ${formatPrice(placed.cents)}`;
  } catch (error) {
    message.value = error.message;
  }
}
</script>

<template>
  <main>
    <h1>__heading__</h1>
    <label>Search <input v-model="query" /></label>
    <ul class="products">
      <li v-for="product in shown" :key="product.id">
        <span class="name">{{ product.name }}</span>
        <Price :cents="product.cents" />
        <__Badge__ :product="product" />
        <button @click="add(product)">Add {{ product.name }}</button>
      </li>
    </ul>
    <p class="total">{{ plural(chosen.length, "item") }} for {{ formatPrice(subtotal(chosen)) }}</p>
    <button @click="clear">Clear</button>
    <button @click="order">Place order</button>
    <p role="status">{{ message }}</p>
  </main>
</template>
