// The "everything" server listens on every address, and cannot say which port it got. This mends both.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.error(`everything=http://127.0.0.1:${this.address().port}/mcp`));
};
