import { LabIcon } from "@jupyterlab/ui-components";

// The colours are those of causalnb/views/palette.py.
const BLUE = "#2f86c5";
const ORANGE = "#e69f00";
const GREY = "#8a8f98";

function icon(name, shapes) {
  const style = 'fill="none" stroke-width="1.6" stroke-linecap="round" stroke-linejoin="round"';
  const svgstr = `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><g ${style}>${shapes}</g></svg>`;
  return new LabIcon({ name: `causalnb:${name}`, svgstr });
}

const networkIcon = icon(
  "network",
  `<path stroke="${GREY}" d="M10.2 8.4 7 14.6m-.2-2.5.2 2.5 2.1-1.3M13.8 8.4l3.2 6.2m.2-2.5-.2 2.5-2.1-1.3M9.5 18.5h5"/>
   <circle cx="12" cy="4.8" r="3" fill="${ORANGE}"/>
   <circle cx="5" cy="18.5" r="3" fill="${BLUE}"/><circle cx="19" cy="18.5" r="3" fill="${BLUE}"/>`,
);

export const tutorialIcon = icon(
  "tutorial",
  `<path stroke="${BLUE}" d="M12 6.5C10 4.8 6 4.4 2.5 5v13.5c3.5-.6 7.5-.2 9.5 1.5 2-1.7 6-2.1 9.5-1.5V5c-3.5-.6-7.5-.2-9.5 1.5V20"/>
   <path stroke="${ORANGE}" d="m14.5 14.5 1.5-4 1.5 2.5 1.5-4"/><path stroke="${GREY}" d="M5.5 9.5H9M5.5 13H9"/>`,
);

export const templateIcons = {
  "causal-network": networkIcon,
  "valve-curve": icon(
    "valve",
    `<path stroke="${GREY}" d="M3 3v18h18"/><path stroke="${BLUE}" d="m6 18 5-2.5 3.5-8.5L21 4.5"/>
     <circle cx="11" cy="15.5" r="1.8" fill="${ORANGE}"/><circle cx="14.5" cy="7" r="1.8" fill="${ORANGE}"/>`,
  ),
  "fault-monitoring": icon(
    "fault",
    `<path stroke="${GREY}" stroke-dasharray="1.5 3" d="M2 10h20"/>
     <path stroke="${BLUE}" d="m2 18 2.5-2.5L7 19l2.5-3.5L12 18l3-8"/><path stroke="${ORANGE}" d="m15 10 2-6 2.5 3L22 3"/>`,
  ),
};
