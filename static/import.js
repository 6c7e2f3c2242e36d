// The server refuses these too, but a browser shows that only as a broken connection.
const form = document.getElementById("import");

form.addEventListener("change", () => {
  const files = [...form.elements.uploads.files, ...form.elements.catalogue.files];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const tooMuch = files.length > Number(form.dataset.maxFiles) || bytes > Number(form.dataset.maxBytes);
  form.elements.uploads.setCustomValidity(tooMuch ? "That is past the upload limit. Use a folder on the server." : "");
});
