// Search takes a leading hyphen to mean "without this word", so `--dry-run` would find nothing.
document.querySelector("input[name=query]").addEventListener("input", ({ target }) => {
  target.value = target.value.replace(/(^|\s)-+/g, "$1");
});
