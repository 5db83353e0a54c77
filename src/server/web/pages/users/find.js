import { attempt, setTitle } from "./api.js";
import { startFinder } from "./finder.js";

setTitle("Find my wheel");
attempt(startFinder);
