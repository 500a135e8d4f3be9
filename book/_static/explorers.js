// The explorers. Each replaces the fallback inside a <div class="explorer">, whose
// data-values its notebook computed. The browser tests compare their numbers with the package's.
"use strict";
(() => {
  const [BLUE, ORANGE, GREEN, PURPLE, INK, GREY] = ["#0072B2", "#D55E00", "#009E73", "#B85C9A", "#1a1a1a", "#767676"];
  const logit = (p) => Math.log(p / (1 - p));
  const expit = (z) => 1 / (1 + Math.exp(-z));
  const steps = (from, to, count) => Array.from({ length: count }, (_, i) => from + ((to - from) * i) / (count - 1));
  const short = (value) => String(Number(value.toPrecision(3)));
  const including = (values, extra) => [...new Set([...values, extra])].sort((a, b) => a - b);
  const number = (name, text) => `<strong data-name="${name}">${text}</strong>`;

  // The normal distribution function, by its power series.
  function normal(x) {
    if (Math.abs(x) > 7) return x > 0 ? 1 : 0;
    let [sum, term] = [x, x];
    for (let k = 3; Math.abs(term) > 1e-17; k += 2) sum += term *= (x * x) / k;
    return 0.5 + (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
  }

  // An SVG chart. `marks` gets drawing functions that work in the data's units.
  function chart({ name, x, y, xTicks, yTicks, xLabel, yLabel, yWords = short }, marks) {
    const px = (v) => (52 + (376 * (v - x[0])) / (x[1] - x[0])).toFixed(1);
    const py = (v) => (236 - (226 * (v - y[0])) / (y[1] - y[0])).toFixed(1);
    const pen = {
      line: (points, colour, dash = "", width = 2) =>
        `<polyline points="${points.map(([a, b]) => `${px(a)},${py(b)}`).join(" ")}" fill="none" stroke="${colour}" stroke-width="${width}" stroke-dasharray="${dash}"/>`,
      dot: (a, b, colour, radius, opacity = 1) => `<circle cx="${px(a)}" cy="${py(b)}" r="${radius}" fill="${colour}" opacity="${opacity}"/>`,
      star: (a, b) => `<path transform="translate(${px(a)} ${py(b)})" d="M0-5 3 4-4.7-1.5H4.7L-3 4z" fill="${ORANGE}"/>`,
      text: (a, b, words, anchor = "start") => `<text x="${px(a)}" y="${py(b)}" dx="${anchor === "start" ? 5 : -5}" dy="-5" text-anchor="${anchor}">${words}</text>`,
    };
    return `<svg viewBox="0 0 440 280" role="img" aria-label="${name}">
      <clipPath id="frame"><rect x="52" y="10" width="376" height="226"/></clipPath>
      <g clip-path="url(#frame)">${marks(pen).join("")}</g>
      <path d="M52 10V236H428" fill="none" stroke="${GREY}"/>
      ${xTicks.map(([at, words]) => `<text x="${px(at)}" y="252" text-anchor="middle">${words}</text>`).join("")}
      ${yTicks.map((at) => `<text x="47" y="${py(at)}" dy="4" text-anchor="end">${yWords(at)}</text>`).join("")}
      <text x="240" y="272" text-anchor="middle">${xLabel}</text>
      <text transform="translate(13 123) rotate(-90)" text-anchor="middle">${yLabel}</text></svg>`;
  }
  const probabilityAxis = { x: [-7, 5], xTicks: [0.001, 0.01, 0.1, 0.5, 0.9, 0.99].map((p) => [logit(p), p]) };
  const roundUp = (value) => [1, 2, 4, 6, 10].map((k) => k * 10 ** Math.floor(Math.log10(value))).find((top) => top >= value);

  // Each explorer gives its sliders as [name, label, values, start], and draws one state of them.
  const explorers = {
    threshold: ({ share, separation, ratio }) => {
      const ratios = including([1, 2, 3, 5, 10, 20, 50, 100], ratio);
      const cuts = [...ratios.map((r) => 1 / (1 + r)), 0.001, 0.002, 0.005, 0.03, 0.07, 0.12, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
      const errors = (z) => {
        const edge = (z - logit(share)) / separation;
        return [share * normal(edge - separation / 2), (1 - share) * normal(-edge - separation / 2)];
      };
      return {
        sliders: [["threshold", "Threshold", including(cuts, 0.5), 0.5], ["ratio", "Cost ratio", ratios, ratio]],
        draw: ({ threshold, ratio: r }) => {
          const cost = (z) => r * errors(z)[0] + errors(z)[1];
          const [now, best] = [logit(threshold), -Math.log(r)];
          const top = roundUp(Math.max(2.5 * cost(best), 1.1 * cost(now)));
          const [missed, alarms] = errors(now).map((rate) => Math.round(10000 * rate));
          const positives = Math.round(10000 * share);
          const axes = { ...probabilityAxis, name: "Cost per case against the threshold", y: [0, top], yTicks: steps(0, top, 3), xLabel: "threshold", yLabel: "cost per case" };
          return [
            chart(axes, (pen) => [
              pen.line([[best, 0], [best, top]], GREEN, "5 3"),
              pen.text(best, 0, "cost threshold"),
              pen.line(steps(-7, 5, 120).map((z) => [z, cost(z)]), INK),
              pen.dot(now, cost(now), PURPLE, 6),
            ]) +
              `<table><tr><th scope="col">Of 10,000</th><th scope="col">passed</th><th scope="col">flagged</th></tr>
              <tr><th scope="row">negative</th><td>${number("tn", 10000 - positives - alarms)}</td><td>${number("fp", alarms)}</td></tr>
              <tr><th scope="row">positive</th><td>${number("fn", missed)}</td><td>${number("tp", positives - missed)}</td></tr></table>`,
            `This threshold costs ${number("cost", cost(now).toFixed(4))} per case, with an accuracy of ${(100 - (missed + alarms) / 100).toFixed(1)}%.
            The least cost is ${number("least", cost(best).toFixed(4))}, at a threshold of ${number("best", short(expit(best)))}.`,
          ];
        },
      };
    },

    loss: ({ share }) => ({
      sliders: [
        ["share", "Share of positives", including([0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5], share), share],
        ["weight", "Weight on the positives", [0.25, 0.5, 1, 2, 3, 5, 9, 20, 50, 100], 1],
      ],
      draw: ({ share: p, weight }) => {
        const loss = (z) => -weight * p * Math.log(expit(z)) - (1 - p) * Math.log(expit(-z));
        const best = logit(p) + Math.log(weight);
        const top = roundUp(2.5 * loss(best));
        const axes = { ...probabilityAxis, name: "Expected loss against the prediction", y: [0, top], yTicks: steps(0, top, 3), xLabel: "predicted probability", yLabel: "expected loss (nats)" };
        return [
          chart(axes, (pen) => [
            pen.line([[logit(p), 0], [logit(p), top]], GREEN, "5 3"),
            pen.text(logit(p), 0, "the truth"),
            pen.line(steps(-7, 5, 120).map((z) => [z, loss(z)]), INK),
            pen.dot(best, loss(best), PURPLE, 6),
          ]),
          `The loss is least, ${number("loss", loss(best).toFixed(4))}, at a prediction of ${number("best", expit(best).toFixed(4))}. ` +
            (weight === 1 ? "That is the true share." : `The weight has multiplied the true odds by ${weight}.`),
        ];
      },
    }),

    svm: ({ points, ratios, weights, fits, distance, C }) => ({
      sliders: [["ratio", "Negatives per positive", ratios, 5], ["weight", "Weight on the minority's slack", weights, 1]],
      draw: ({ ratio, weight }) => {
        const [w1, w2, b] = fits[ratios.indexOf(ratio)][weights.indexOf(weight)];
        const half = points.length / 2;
        const [dots, stars] = [points.slice(0, half), points.slice(half, half + Math.round(half / ratio))];
        const flagged = (cases) => cases.filter(([u, v]) => w1 * u + w2 * v + b >= 0).length;
        const place = (value, v) => [(value - b - w2 * v) / w1, v];
        const level = (value) => [place(value, -4), place(value, 4)];
        const labels = (pen) => [pen.text(...place(0, 2.7), "boundary"), pen.text(...place(1, -3.1), "margin"), pen.text(...place(-1, -3.1), "margin", "end")];
        const collapsed = w1 === 0 && w2 === 0;
        const axes = { name: "The two classes and the SVM's boundary", x: [-5, 5], y: [-3.2, 3.2], xTicks: [-4, -2, 0, 2, 4].map((t) => [t, t]), yTicks: [-2, 0, 2], xLabel: "feature 1", yLabel: "feature 2" };
        return [
          chart(axes, (pen) => [
            ...dots.map(([u, v]) => pen.dot(u, v, BLUE, 2, 0.45)),
            ...stars.map(([u, v]) => pen.star(u, v)),
            ...(collapsed ? [pen.text(5, 2.7, "no boundary: w = 0", "end")] : [pen.line(level(0), INK), pen.line(level(1), INK, "5 3", 1), pen.line(level(-1), INK, "5 3", 1), ...labels(pen)]),
          ]),
          (collapsed ? "The SVM has collapsed, and gives every case the same score. " : `The length of w is ${number("length", Math.hypot(w1, w2).toFixed(2))}. `) +
            `It flags ${number("tp", flagged(stars))} of the ${stars.length} stars and ${number("fp", flagged(dots))} of the ${half} dots. ` +
            `Here the class means are ${distance} standard deviations apart, and C is ${C}. The dashed margins are where the score is −1 and +1.`,
        ];
      },
    }),

    alerts: ({ p, amounts, fee, budget }) => ({
      sliders: [
        ["fee", "Fee for each alert (euros)", including([1, 2, 5, 10, 20, 50, 100, 200], fee), fee],
        ["budget", "Daily budget of alerts", including([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000], budget), budget],
      ],
      draw: ({ fee: c, budget: limit }) => {
        const cases = p.map((chance, i) => ({ chance, amount: amounts[i], saving: chance * amounts[i] - c })).sort((a, b) => b.saving - a.saving);
        const worthwhile = cases.filter(({ saving }) => saving >= 0);
        const flagged = worthwhile.slice(0, limit);
        const price = worthwhile[limit]?.saving ?? 0;
        const saved = flagged.reduce((sum, { saving }) => sum + saving, 0);
        const level = (loss) => [-4, 0].map((u) => [u, Math.log10(loss) - u]);
        const axes = { name: "The day's payments, and those that are flagged", x: [-4, 0], y: [0, 4], xTicks: [-3, -2, -1, 0].map((u) => [u, short(10 ** u)]), yTicks: [0, 1, 2, 3], yWords: (v) => 10 ** v, xLabel: "probability of fraud", yLabel: "amount (euros)" };
        return [
          chart(axes, (pen) => [
            ...cases.map(({ chance, amount }, i) => pen.dot(Math.log10(chance), Math.log10(amount), ...(i < flagged.length ? [GREEN, 3] : [GREY, 1.5, 0.45]))),
            pen.line(level(c), INK, "", 1.5),
            ...(price ? [pen.line(level(c + price), GREEN, "5 3", 1.5)] : []),
          ]),
          `Of ${cases.length} payments, ${number("worthwhile", worthwhile.length)} are worth their fee (above the solid line). ` +
            `The ${number("flagged", flagged.length)} green ones are flagged, and should save ${number("saved", saved.toFixed(0))} euros. ` +
            (price ? `The budget acts as a further ${number("price", price.toFixed(2))} euros on the fee (the dashed line).` : "The budget does not bind."),
        ];
      },
    }),
  };

  for (const box of document.querySelectorAll(".explorer")) {
    const { sliders, draw } = explorers[box.dataset.explorer](JSON.parse(box.dataset.values));
    const controls = sliders.map(
      ([name, label, values, start]) =>
        `<label>${label}<output></output><input type="range" name="${name}" aria-label="${label}" min="0" max="${values.length - 1}" value="${values.indexOf(start)}"></label>`,
    );
    box.querySelector(".fallback").outerHTML = `${controls.join("")}<div class="view"></div><p role="status"></p>`;
    const update = () => {
      const state = {};
      for (const [name, , values] of sliders) {
        const input = box.querySelector(`input[name="${name}"]`);
        state[name] = values[input.value];
        input.previousElementSibling.value = short(state[name]);
        input.setAttribute("aria-valuetext", short(state[name]));
      }
      [box.querySelector(".view").innerHTML, box.querySelector('[role="status"]').innerHTML] = draw(state);
    };
    box.addEventListener("input", update);
    // After Back, the browser restores the sliders and sends no input event.
    addEventListener("pageshow", () => setTimeout(update));
    // The theme turns the page on the arrow keys, which here belong to the sliders.
    box.addEventListener("keydown", (event) => event.stopPropagation());
    update();
  }
})();
