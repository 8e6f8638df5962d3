// Talks to the server. Whatever goes wrong is thrown as {status, diagnostics}.

let token = null; // kept in memory alone

// It fires `unauthorized`, and `outdated` if another version of the policy has answered.
export const server = new EventTarget();

export const useToken = (text) => (token = text);
export const problemOf = (message, status = 400) => ({ status, diagnostics: [{ message }] });

// A whole number beyond 2^53 would be shown rounded.
const exactly = (_, value, context) =>
  typeof value === "number" && !Number.isSafeInteger(value) ? (context?.source ?? `about ${value}`) : value;
export const parsed = (text) => JSON.parse(text, exactly);

export async function call(path, body, signal) {
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) };
  let response, data;
  try {
    response = await fetch(`v1/policies${path}`, { headers, signal, ...(body && { method: "POST", body: JSON.stringify(body) }) });
    data = parsed(await response.text());
  } catch {
    throw problemOf("The server does not answer.", 503);
  }
  if (response.status === 401) server.dispatchEvent(new CustomEvent("unauthorized", { detail: token !== null }));
  if (!response.ok) throw { status: response.status, diagnostics: data?.error?.diagnostics ?? [{ message: response.statusText }] };
  return data;
}

// Once the signal is aborted it never settles, so no reply to an earlier state of the form can be shown.
export function query(policy, method, body, signal) {
  return new Promise((resolve, reject) => {
    call(`/${encodeURIComponent(policy.name)}/${method}`, body, signal).then((result) => {
      if (signal?.aborted) return;
      if (result.policy.digest === policy.digest) return resolve(result);
      server.dispatchEvent(new Event("outdated"));
      reject(problemOf("The policy has just changed.", 503));
    }, (problem) => signal?.aborted || reject(problem));
  });
}
