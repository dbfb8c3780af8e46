export default function Stock({ product }) {
  return <span className="stock">{product.stock} in stock</span>;
}
