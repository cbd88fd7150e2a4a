/** The same for every contestant. */
export const settings = { temperature: 0, maxOutputTokens: 400 };

// A model on a CPU may take minutes to read a prompt.
const planner = { model: process.env.ERRAND_MODEL, contextTokens: 8192, firstTokenSeconds: 520, idleSeconds: 520 };

export default { models: { planner: { ...planner, ...settings } } };
