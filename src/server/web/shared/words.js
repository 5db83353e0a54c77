// Values as people read them.

export const systems = { linux: "Linux", "linux-aarch64": "Linux on Arm", windows: "Windows" };
export const system = (os) => systems[os] ?? os;
export const build = (cuda) => (cuda === "cpu" ? "CPU" : /^\d/.test(cuda) ? `CUDA ${cuda}` : cuda);

export const joined = (parts, separator = " · ") => parts.filter(Boolean).join(separator);

export const stackName = ({ torch, torch_source: source, cuda, python, os, variant }) =>
  joined([
    torch && joined(["torch", torch, source], " "),
    cuda && build(cuda),
    python && `Python ${python}`,
    os && system(os),
    variant,
  ]);

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => text.replace(/^(?!torch)./, (first) => first.toUpperCase());

// Numbers count as numbers: 3.9, 3.14, 3.14t, cpu.
export const compareVersions = new Intl.Collator("en", { numeric: true }).compare;
export const distinct = (values) => [...new Set(values)].sort(compareVersions);

export function duration(seconds) {
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  if (seconds < 10 && seconds !== whole) return `${seconds.toFixed(1)} s`;
  if (minutes < 1) return `${whole} s`;
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function roughly(milliseconds) {
  const minutes = Math.max(Math.round(milliseconds / 60000), 1);
  if (minutes < 90) return `${minutes} min`;
  return minutes < 36 * 60
    ? `${Math.round(minutes / 60)} h`
    : count(Math.round(minutes / 1440), "day");
}

// Compilers' time, which adds up to more hours than a day has.
export function cpuTime(milliseconds) {
  const hours = milliseconds / 3600000;
  if (hours >= 1)
    return `${hours.toLocaleString("en", { maximumFractionDigits: +(hours < 100) })} h`;
  return hours * 60 >= 1 ? `${Math.round(hours * 60)} min` : `${Math.round(hours * 3600)} s`;
}

export const compileTimes = (compiles) =>
  compiles?.spent_ms + compiles?.saved_ms > 0 &&
  `${cpuTime(compiles.spent_ms)} spent compiling, ${cpuTime(compiles.saved_ms)} saved by the cache`;

export const day = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" }).format;

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const value = bytes / 1024 ** power;
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${unit}`;
}
