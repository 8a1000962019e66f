// Loaded into supergateway, which has no flag for the address and would listen on every interface.
import { Server } from "node:net";

const listen = Reflect.get(Server.prototype, "listen");
Object.assign(Server.prototype, {
  /** @param {number} port @param {unknown[]} rest */
  listen(port, ...rest) {
    return Reflect.apply(listen, this, [port, "127.0.0.1", ...rest]);
  },
});
