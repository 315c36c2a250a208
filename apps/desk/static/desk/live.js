// On every page of a tenant's console: hears of changes, and alerts the member to what is waiting.
// Other scripts listen for `tenet:changed`. Its detail lists the conversations, or is null for "anything".
(() => {
  const [base, slug] = location.pathname.match(/^\/admin\/t\/([^/]+)\//) ?? [];
  if (!base) return;

  const POLL_MS = 5000;
  const POLLS_A_CHECK = 6; // With a socket, polling only mends what it may have lost.
  const LATE_MS = 120_000; // How long after its own time an alert can still be news.
  let socket, seen, newest = 0, polls = 0, failures = 0, checking = false, checkAgain = false;

  function connect() {
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/desk/${slug}`);
    socket.onopen = () => {
      failures = 0;
      changed(null);
    };
    socket.onmessage = ({ data }) => changed(JSON.parse(data).conversations);
    socket.onclose = () => setTimeout(connect, Math.min(2 ** failures++, 60) * 1000 * (0.5 + Math.random()));
  }

  function changed(conversations) {
    document.dispatchEvent(new CustomEvent("tenet:changed", { detail: conversations }));
    check();
  }

  async function check() {
    checkAgain = checking;
    if (checking) return;
    checking = true;
    try {
      const response = await fetch(`${base}desk/alerts/`, { redirect: "error", signal: AbortSignal.timeout(20_000) });
      if (response.ok) show(await response.json());
    } catch {
      // The next poll tries again.
    }
    setTimeout(() => {
      checking = false;
      if (checkAgain) check();
    }, 500);
  }

  function show({ count, alerts }) {
    document.title = (count === "0" ? "" : `(${count}) `) + document.title.replace(/^\(\d+\+?\) /, "");
    showBadge(count);
    const news = alerts.filter((alert) => seen && !seen.has(keyOf(alert)) && Date.parse(alert.at) > newest - LATE_MS);
    seen ??= new Set();
    for (const alert of alerts) {
      seen.add(keyOf(alert));
      newest = Math.max(newest, Date.parse(alert.at));
    }
    if (news.length) announce(news);
  }

  const keyOf = (alert) => `${alert.url} ${alert.at}`;

  function showBadge(count) {
    const link = document.querySelector(`#nav-sidebar a[href="${base}desk/"]`);
    link?.querySelector("[data-waiting]")?.remove();
    if (!link || count === "0") return;
    const badge = link.appendChild(document.createElement("span"));
    badge.dataset.waiting = "";
    badge.className = "bg-primary-600 font-semibold ml-auto px-2 rounded-full text-white text-xs";
    badge.textContent = count;
  }

  function announce(news) {
    if (localStorage["tenet.notify"] && window.Notification?.permission === "granted") {
      for (const alert of news) {
        // The tag makes one notification of those from several tabs.
        new Notification(alert.title, { body: alert.body, tag: keyOf(alert) }).onclick = () => {
          window.focus();
          location.assign(alert.url);
        };
      }
    }
    if (localStorage["tenet.sound"] && localStorage["tenet.sounded"] !== keyOf(news[0])) {
      localStorage["tenet.sounded"] = keyOf(news[0]);
      chime();
    }
  }

  function chime() {
    const audio = new AudioContext();
    [660, 880].forEach((frequency, place) => {
      const start = audio.currentTime + place * 0.12;
      const tone = new OscillatorNode(audio, { frequency });
      const volume = new GainNode(audio, { gain: 0.15 });
      volume.gain.setTargetAtTime(0, start, 0.1);
      tone.connect(volume).connect(audio.destination);
      tone.start(start);
    });
    setTimeout(() => audio.close(), 1000);
  }

  document.addEventListener("tenet:try-sound", chime);
  document.addEventListener("DOMContentLoaded", () => {
    check();
    connect();
    setInterval(() => {
      if (socket.readyState !== WebSocket.OPEN || ++polls % POLLS_A_CHECK === 0) changed(null);
    }, POLL_MS);
    document.addEventListener("visibilitychange", () => document.hidden || changed(null));
  });
})();
