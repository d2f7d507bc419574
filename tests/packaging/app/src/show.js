/** Gives `work` the model's URL from the page's query, and puts the outcome where the test looks. */
export async function show(work) {
  const baseURL = new URLSearchParams(location.search).get('model')
  const textContent = await work(baseURL).catch(String)
  document.body.append(Object.assign(document.createElement('output'), { textContent }))
}
