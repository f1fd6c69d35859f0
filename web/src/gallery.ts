import callable from "../gallery/callable.py?raw";
import heat from "../gallery/heat.py?raw";
import mandelbrot from "../gallery/mandelbrot.py?raw";
import nbody from "../gallery/nbody.py?raw";
import ripples from "../gallery/ripples.py?raw";
import safety from "../gallery/safety.py?raw";

/** By title. The page opens on the first. */
export const gallery = {
  Mandelbrot: mandelbrot,
  "Heat equation": heat,
  "N-body": nbody,
  Fusion: ripples,
  "Callable class": callable,
  "Caught errors": safety,
};
