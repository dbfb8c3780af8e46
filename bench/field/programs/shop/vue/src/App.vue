<script setup>
import { routes } from "./router.js";
</script>

<template>
  <nav>
    <RouterLink v-for="route in routes" :key="route.path" :to="route.path">{{ route.name }}</RouterLink>
  </nav>
  <RouterView />
</template>
