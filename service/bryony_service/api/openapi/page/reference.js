const KEY = "Idempotency-Key";
const NEW_KEY = "(a new one each time)";

// Not crypto.randomUUID, which a browser withholds from a page that came over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

async function show() {
  const spec = await (await fetch("/openapi.json")).json();
  for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
    for (const parameter of operation.parameters) if (parameter.name === KEY) parameter.example = NEW_KEY;
    // Swagger UI would wait for the end of a stream before it showed any of it.
    if (operation.responses["200"]?.content["text/event-stream"]) operation.description += "\n\nTry it with `curl -N`.";
  }
  SwaggerUIBundle({
    spec,
    dom_id: "#reference",
    deepLinking: true,
    filter: true,
    defaultModelsExpandDepth: 0,
    validatorUrl: null,
    requestInterceptor(request) {
      if (request.headers[KEY] === NEW_KEY) request.headers[KEY] = newKey();
      return request;
    },
  });
}

show();
