'use strict';
// Conveniences only: every page of the desk can be read, and every button pressed, without them.
{
    const POLL_MILLISECONDS = 1500;

    for (const box of document.querySelectorAll('[data-tick-page], [name="all"]')) {
        const rows = box.form.querySelectorAll('[name="selected"]');
        box.addEventListener('change', () => {
            rows.forEach((row) => { row.checked = box.checked; });
            if (!box.checked && box.form.elements.all) {
                box.form.elements.all.checked = false;
            }
        });
        // "All" is no longer true once one rule is unticked.
        rows.forEach((row) => row.addEventListener('change', () => { box.checked &&= row.checked; }));
    }

    for (const form of document.querySelectorAll('[data-submit-on-choice]')) {
        django.jQuery(form).on('change', 'select', () => form.submit());
    }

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
            }
        }
        setTimeout(poll, POLL_MILLISECONDS);
    }

    if (progress) {
        setTimeout(poll, POLL_MILLISECONDS);
    }
}
