import { useEffect, useState } from "react";
import { formatPrice, subtotal } from "../../shared/prices.js";
import { loadProducts, sendOrder } from "../api.js";
import Price from "../components/Price.jsx";
import __Badge__ from "../components/__Badge__.jsx";
import { matches, plural } from "../util.js";

const LIST = "__route__";

export default function __Route__() {
  const [products, setProducts] = useState([]);
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState([]);
  const [message, setMessage] = useState("");
  const shown = products.filter((product) => matches(product, query));

  useEffect(() => {
    loadProducts(LIST).then(setProducts);
  }, []);

  function add(product) {
    const next = [...chosen, product];
    setChosen(next);
  }

  function clear() {
    setChosen([]);
    setMessage("Nothing is chosen now");
  }

  async function order() {
    try {
      const placed = await sendOrder(chosen);
      setMessage(`Ordered for ${formatPrice(placed.cents)}`);
    } catch (error) {
      setMessage(error.message);
    }
  }

  return (
    <main>
      <h1>__heading__</h1>
      <label>
        Search <input value={query} onChange={(event) => setQuery(event.target.value)} />
      </label>
      <ul className="products">
        {shown.map((product) => (
          <li key={product.id}>
            <span className="name">{product.name}</span>
            <Price cents={product.cents} />
            <__Badge__ product={product} />
            <button onClick={() => add(product)}>Add {product.name}</button>
          </li>
        ))}
      </ul>
      <p className="total">
        {plural(chosen.length, "item")} for {formatPrice(subtotal(chosen))}
      </p>
      <button onClick={clear}>Clear</button>
      <button onClick={order}>Place order</button>
      <p role="status">{message}</p>
    </main>
  );
}
