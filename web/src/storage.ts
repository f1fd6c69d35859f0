// What the browser keeps between visits. It may refuse, and the page must work all the same.

type Key = "draft" | "theme";

export function recall(key: Key) {
  try {
    return localStorage.getItem(`keelback.${key}`);
  } catch {
    return null;
  }
}

/** Says whether the value was kept. */
export function remember(key: Key, value: string) {
  try {
    localStorage.setItem(`keelback.${key}`, value);
    return true;
  } catch {
    return false;
  }
}
