(* As map.c. *)
type chain = Nil | Entry of { mutable next : chain; mutable value : int ref; key : int }

let bucket_of key size = ((key * 40503) asr 4) land (size - 1)

let grow old =
  let buckets = Array.make (2 * Array.length old) Nil in
  let rec move = function
    | Nil -> ()
    | Entry fields as entry ->
        let at = bucket_of fields.key (Array.length buckets) and next = fields.next in
        fields.next <- buckets.(at);
        buckets.(at) <- entry;
        move next
  in
  Array.iter move old;
  buckets

let buckets = ref (Array.make 16 Nil)
let count = ref 0
let sum = ref 0

let rec visit step random key at before = function
  | Entry fields as entry when fields.key <> key -> visit step random key at entry fields.next
  | Entry fields when random mod 4 = 0 -> fields.value <- ref (!(fields.value) + 1)
  | Entry fields -> (
      sum := !sum + !(fields.value);
      decr count;
      match before with Entry earlier -> earlier.next <- fields.next | Nil -> !buckets.(at) <- fields.next)
  | Nil ->
      !buckets.(at) <- Entry { next = !buckets.(at); value = ref step; key };
      incr count;
      if !count > Array.length !buckets then buckets := grow !buckets

let () =
  let random = ref 1 in
  for step = int_of_string Sys.argv.(1) downto 1 do
    random := !random * 48271 mod 2147483647;
    let key = (!random asr 2) land 0xFFFFF in
    let at = bucket_of key (Array.length !buckets) in
    visit step !random key at Nil !buckets.(at)
  done;
  Printf.printf "%d\n%d\n" !count !sum
