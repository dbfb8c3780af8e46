import { NavLink, Route, Routes } from "react-router";
import __Route__ from "./routes/__Route__.jsx";

export default function App() {
  return (
    <>
      <nav>
        <NavLink to="/__route__">__Route__</NavLink>
      </nav>
      <Routes>
        <Route index element={<p>Choose a department.</p>} />
        <Route path="/__route__" element={<__Route__ />} />
      </Routes>
    </>
  );
}
