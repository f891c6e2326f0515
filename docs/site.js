// The search reads a leading dash as "leave this word out", so "--palette" would find nothing.
document.querySelector(".md-search__input").addEventListener("input", ({ target }) => {
  const withoutDashes = target.value.replace(/(^|\s)--(?=\w)/g, "$1");
  if (withoutDashes !== target.value) target.value = withoutDashes;
});
