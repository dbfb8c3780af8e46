import { useState } from "react";
import { LineItem } from "./LineItem.jsx";

function Cart() {
  const [quantity, setQuantity] = useState(1);
  return (
    <ul>
      <LineItem name="Tea" quantity={quantity} apiToken="tok-4f9a1c77e2" onAdd={() => setQuantity(quantity + 1)} />
    </ul>
  );
}

export function App() {
  return <Cart />;
}
