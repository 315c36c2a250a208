// Times in the reader's own zone and language.

const language = document.documentElement.lang;
const UNITS = [["day", 1440], ["hour", 60], ["minute", 1]];
const LONG_WAIT_MINUTES = 15;

export function showTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const minutes = Math.max(0, Math.floor((Date.now() - moment) / 60_000));
    const isElapsed = time.dataset.show === "elapsed";
    const text = isElapsed ? elapsed(minutes) : clock(moment);
    if (time.textContent !== text) time.textContent = text;
    time.title = moment.toLocaleString(language);
    time.classList.toggle("long", isElapsed && minutes >= LONG_WAIT_MINUTES);
  }
}

function elapsed(minutes) {
  const [unit, size] = UNITS.find(([, size]) => minutes >= size) ?? UNITS.at(-1);
  const amount = (Math.floor(minutes / size) || 1).toLocaleString(language, { style: "unit", unit });
  return minutes ? amount : `< ${amount}`;
}

function clock(moment) {
  const now = new Date();
  const day = moment.toDateString() === now.toDateString() ? {} : { day: "numeric", month: "short" };
  const year = moment.getFullYear() === now.getFullYear() ? {} : { year: "numeric" };
  return moment.toLocaleString(language, { ...year, ...day, hour: "numeric", minute: "2-digit" });
}
