const script = document.getElementById("script");

// Going back must show the script that the answers belong to, not the one that was typed over it.
addEventListener("pageshow", (event) => event.persisted && script.form.reset());

// The server refuses a vast request unread, so it could not give the text back.
script.addEventListener("input", () => {
  const most = Number(script.dataset.most);
  const message = `A script may have at most ${most.toLocaleString("en")} characters.`;
  script.setCustomValidity(script.value.length > most ? message : "");
});
