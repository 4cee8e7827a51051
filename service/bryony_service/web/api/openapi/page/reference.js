const KEY = "Idempotency-Key";
const NEW_KEY = "(a new one each time)";

// Not crypto.randomUUID, which a browser withholds from a page that came over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const at = (spec, path) => path.reduce((part, key) => part?.[key], spec);

// Swagger UI's own resolver reads the whole document at every click, which takes seconds. Ours has no cycles or links out.
function resolved(spec, part) {
  if (Array.isArray(part)) return part.map((inner) => resolved(spec, inner));
  if (part === null || typeof part !== "object") return part;
  // Given a discriminator, it leaves that field out of its examples, and a move without its `type` is no example.
  const { $ref, allOf, discriminator, ...rest } = part;
  const own = Object.fromEntries(Object.entries(rest).map(([key, inner]) => [key, resolved(spec, inner)]));
  if ($ref) return { ...resolved(spec, at(spec, $ref.split("/").slice(1))), $$ref: $ref, ...own };
  for (const { properties, required } of resolved(spec, allOf ?? [])) {
    Object.assign(own, { type: "object", properties: { ...own.properties, ...properties } });
    own.required = [...(own.required ?? []), ...required];
  }
  return own;
}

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
    plugins: [() => ({ fn: { resolveSubtree: async (_, path) => ({ spec: resolved(spec, at(spec, path)), errors: [] }) } })],
    requestInterceptor(request) {
      if (request.headers[KEY] === NEW_KEY) request.headers[KEY] = newKey();
      return request;
    },
  });
}

show();
