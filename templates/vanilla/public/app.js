const counter = document.querySelector("#counter");
let clicks = 0;

counter.addEventListener("click", () => {
  clicks += 1;
  counter.textContent = `Clicks: ${clicks}`;
});
