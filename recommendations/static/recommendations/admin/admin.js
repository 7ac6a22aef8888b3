'use strict';
// Conveniences only: every page can be read, and every button pressed, without them.
{
    const POLL_MILLISECONDS = 1500;

    const EVERY_PAGE = '[name="all"], [data-tick-all]';
    for (const box of document.querySelectorAll(`[data-tick-page], ${EVERY_PAGE}`)) {
        const ticks = box.form.querySelectorAll('[name="selected"], [data-tick]');
        box.addEventListener('change', () => {
            ticks.forEach((tick) => { tick.checked = box.checked; });
            box.form.querySelectorAll(EVERY_PAGE).forEach((all) => { all.checked &&= box.checked; });
        });
        // "All" is no longer true once one rule is unticked.
        ticks.forEach((tick) => tick.addEventListener('change', () => { box.checked &&= tick.checked; }));
    }

    for (const form of document.querySelectorAll('[data-submit-on-choice]')) {
        django.jQuery(form).on('change', 'select', () => form.submit());
    }

    // A row's button reloads the page: come back to the same place in the list.
    const PLACE = `alsobought ${window.location.href}`;
    const rows = [...document.querySelectorAll('#rules tbody tr')];
    rows.forEach((row, index) => row.addEventListener('click', (event) => {
        if (event.target.matches('button')) {
            sessionStorage.setItem(PLACE, JSON.stringify([index, row.getBoundingClientRect().top]));
        }
    }));
    const [index, top] = JSON.parse(sessionStorage.getItem(PLACE)) ?? [];
    sessionStorage.removeItem(PLACE);
    if (rows[index]) {
        window.scrollBy(0, rows[index].getBoundingClientRect().top - top);
    }

    // A slow section is fetched after its page. If that fails, the link to it stays.
    document.querySelectorAll('[data-load]').forEach(async (place) => {
        place.ariaBusy = 'true';
        const text = await fetch(place.querySelector('a').href).then((answer) => answer.text()).catch(() => '');
        place.ariaBusy = null;
        place.replaceWith(new DOMParser().parseFromString(text, 'text/html').querySelector('[data-section]') ?? place);
    });

    const progress = document.querySelector('[data-progress]');
    let latest = '';

    async function poll() {
        // A failed request, as when the server restarts, is simply tried again.
        const response = document.hidden ? null : await fetch(progress.dataset.progress).catch(() => null);
        if (response?.status === 204 || response?.redirected) {
            window.location.reload();
            return;
        }
        if (response?.ok) {
            const fresh = new DOMParser().parseFromString(await response.text(), 'text/html').body;
            const state = fresh.textContent + fresh.querySelector('progress')?.value;
            if (state !== latest) {
                latest = state;
                progress.replaceChildren(...fresh.childNodes);
                document.querySelector('[data-mine]')?.toggleAttribute('disabled', !!progress.querySelector('[data-alive]'));
            }
        }
        setTimeout(poll, POLL_MILLISECONDS);
    }

    if (progress) {
        setTimeout(poll, POLL_MILLISECONDS);
    }
}
