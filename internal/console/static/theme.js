// This runs before the page is drawn, so that it never flashes in the other theme.
document.documentElement.classList.add("script");
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
