import { formatPrice } from "../../shared/prices.js";

export default function Price({ cents }) {
  return <span className="price">{formatPrice(cents)}</span>;
}
