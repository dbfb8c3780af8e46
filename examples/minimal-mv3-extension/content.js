const badge = document.createElement("aside");
badge.textContent = "Counter is on";
document.body.append(badge);
console.log("content script ran");
