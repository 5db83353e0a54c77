// The front page: the packages, and "Find my wheel".
import { api, attempt, path } from "./api.js";
import { startFinder } from "./finder.js";
import { showPackages } from "./packages.js";

const listPackages = async () =>
  showPackages((await api("packages")).packages, (name) => path`project?name=${name}`);

attempt(() => Promise.all([listPackages(), startFinder()]));
