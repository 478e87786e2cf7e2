const REQUESTS = { digit: "/predict", digit8x8: "/predict for 8x8 images", number: "/read" };

export const taskOf = (model) => model.versions.at(-1)?.task;
export const defaultModel = (models, requests) => models.find(({ default_for }) => default_for.includes(requests));

/** The requests that a model answers when they name none, in words. Empty if there are none. */
export const answered = (model) => model?.default_for.map((requests) => REQUESTS[requests]).join(" and ") ?? "";
export const withRole = (model) => (answered(model) ? `${model.name} (answers ${answered(model)})` : model.name);
