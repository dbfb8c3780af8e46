import { stars } from "../util.js";

export default function Rating({ product }) {
  return <span className="rating">{stars(product.rating)}</span>;
}
