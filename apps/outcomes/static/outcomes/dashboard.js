// Draws each <figure data-chart> with the Chart.js that the console already loads.
(() => {
  const root = document.documentElement;
  const formatter = (options) => new Intl.NumberFormat(root.lang || undefined, options).format;
  const number = formatter({ maximumFractionDigits: 1 });
  const WORDED = {
    count: number,
    ms: (ms) => (ms < 1000 ? `${number(ms)} ms` : `${number(ms / 1000)} s`),
    usd: formatter({ style: "currency", currency: "USD", maximumFractionDigits: 4, trailingZeroDisplay: "stripIfInteger" }),
  };

  function dataset({ label, colour, values, shape }, paint) {
    const common = { label, data: values, backgroundColor: paint(colour), borderColor: paint(colour) };
    if (shape === "bar") return { ...common, type: "bar", stack: "bars", order: 1, maxBarThickness: 48, categoryPercentage: 0.9, barPercentage: 0.85 };
    const alone = ({ dataIndex: at }) => values[at - 1] == null && values[at + 1] == null;
    const line = { ...common, type: "line", stack: label, borderWidth: 2, pointRadius: (point) => (alone(point) ? 3 : 0) };
    return shape === "limit" ? { ...line, borderDash: [5, 4], borderWidth: 1.5, stepped: "middle" } : line;
  }

  function draw(figure) {
    const { measure, labels, series } = JSON.parse(figure.querySelector("script").textContent);
    const style = getComputedStyle(figure);
    const paint = (name) => style.getPropertyValue(`--chart-${name}`).trim();
    const text = { color: paint("text"), font: { family: style.fontFamily, size: 11 } };
    const worded = WORDED[measure];
    const canvas = figure.querySelector("canvas");
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, {
      type: "bar",
      data: { labels, datasets: series.map((each) => dataset(each, paint)) },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        scales: {
          x: { stacked: true, grid: { display: false }, ticks: { ...text, maxRotation: 0, autoSkipPadding: 24 } },
          y: {
            stacked: true,
            beginAtZero: true,
            border: { display: false },
            grid: { color: paint("grid") },
            ticks: { ...text, maxTicksLimit: 6, precision: measure === "usd" ? 4 : 0, callback: (value) => worded(value) },
          },
        },
        plugins: {
          legend: { position: "bottom", labels: { ...text, boxWidth: 10, boxHeight: 10 } },
          tooltip: {
            filter: ({ raw }) => raw !== null,
            callbacks: { label: ({ dataset, raw }) => ` ${dataset.label}: ${worded(raw)}` },
          },
        },
      },
    });
  }

  const drawAll = () => document.querySelectorAll("figure[data-chart]").forEach(draw);
  document.fonts.ready.then(drawAll);
  // The theme is a class on <html>, and a canvas does not follow the stylesheet by itself.
  new MutationObserver(drawAll).observe(root, { attributeFilter: ["class"] });
})();
