import { api, attempt, path, query, setTitle } from "./api.js";
import { showPackage } from "./package.js";

attempt(async () => {
  const found = await api(path`packages/${query.get("name")}`);
  setTitle(found.project);
  showPackage(found, {
    home: "./",
    finder: path`find?project=${found.project}`,
    wheel: ({ sha256 }) => path`wheel?sha256=${sha256}`,
  });
});
