const page = document.getElementById("api");

SwaggerUIBundle({
  domNode: page,
  url: page.dataset.schema,
  validatorUrl: null,
  requestInterceptor: (request) => Object.assign(request, { headers: { ...request.headers, "X-CSRFToken": page.dataset.csrf } }),
});
