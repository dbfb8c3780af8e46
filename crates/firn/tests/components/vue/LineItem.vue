<script setup>
defineProps(["name", "quantity", "apiToken"]);
const emit = defineEmits(["add"]);

function add() {
  emit("add");
}
</script>

<template>
  <li>
    {{ name }}: {{ quantity }}
    <button @click.stop="add">Add one</button>
  </li>
</template>
