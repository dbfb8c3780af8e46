/** @jsxImportSource react18 */
export function LineItem({ name, quantity, onAdd }) {
  function add() {
    onAdd();
  }
  return (
    <li>
      {name}: {quantity}
      <button onClick={add}>Add one</button>
    </li>
  );
}
