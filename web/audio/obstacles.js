// What stands between this browser and a microphone, as far as that can be known without asking for one.

// Apps that name themselves, Android's WebView, and iOS web views, which leave out "Safari".
const IN_APP = /FBAN|FBAV|Instagram|LinkedInApp|MicroMessenger|Snapchat|\bLine\/|; wv\)|(iPhone|iPad)(?!.*Safari)/;

export const OBSTACLES = /** @type {const} */ ([
  "needsHttps",
  "inApp",
  "unsupported",
  "microphoneDenied",
  "noMicrophone",
  "microphoneBusy",
]);

export const inApp = IN_APP.test(navigator.userAgent);

// Not every browser lets a page ask about this permission.
const permission = navigator.permissions?.query({ name: "microphone" }).catch(() => null);

export async function findObstacle() {
  if (!isSecureContext) return "needsHttps";
  if (inApp) return "inApp";
  if (!navigator.mediaDevices) return "unsupported";
  if ((await microphonePermission()) === "denied") return "microphoneDenied";
  return (await countMicrophones()) ? null : "noMicrophone";
}

export async function microphonePermission() {
  return (await permission)?.state ?? "unknown";
}

export async function countMicrophones() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const microphones = devices.filter(({ kind }) => kind === "audioinput");
  // Chromium lists the system's choices a second time, under these names.
  const real = microphones.filter(({ deviceId }) => deviceId !== "default" && deviceId !== "communications");
  return real.length || microphones.length;
}

/** @param {(event: Event) => void} changed */
export async function watchObstacles(changed) {
  navigator.mediaDevices?.addEventListener("devicechange", changed);
  (await permission)?.addEventListener("change", changed);
}

/** @param {unknown} error What getUserMedia threw. */
export function obstacleOf(error) {
  if (!isSecureContext) return "needsHttps";
  if (inApp) return "inApp";
  if (!navigator.mediaDevices) return "unsupported";
  const name = error instanceof Error ? error.name : "";
  if (name === "NotAllowedError") return "microphoneDenied";
  return name === "NotFoundError" ? "noMicrophone" : "microphoneBusy";
}
