type WireKey<Key> = Key extends `_${infer Reserved}`
  ? Reserved
  : Key extends `x_kubernetes_${infer Rest}`
    ? `x-kubernetes-${Dashed<Rest>}`
    : Key;

type Dashed<Text> = Text extends `${infer Head}_${infer Tail}` ? `${Head}-${Dashed<Tail>}` : Text;

/** One of client-node's models as it is in JSON: with the keys that the model renames, and with times as strings. */
export type Wire<Model> = Model extends Date
  ? string
  : Model extends (infer Item)[]
    ? Wire<Item>[]
    : Model extends object
      ? { [Key in keyof Model as WireKey<Key>]: Wire<Model[Key]> }
      : Model;
